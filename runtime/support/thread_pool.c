#include "support/thread_pool.h"

#include <pthread.h>

static struct {
  pthread_mutex_t mutex;
  pthread_cond_t task_posted;
  pthread_cond_t task_finished;
  void (*task)(unsigned worker, void *argument);
  void *argument;
  unsigned next_worker; // Counts down; zero if no more workers are needed.
  unsigned busy_count;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER,
          .task_posted = PTHREAD_COND_INITIALIZER,
          .task_finished = PTHREAD_COND_INITIALIZER};

static void *run_worker(void *unused) {
  pthread_mutex_lock(&pool.mutex);
  for (;;) {
    while (!pool.next_worker)
      pthread_cond_wait(&pool.task_posted, &pool.mutex);
    unsigned worker = pool.next_worker--;
    pool.busy_count++;
    pthread_mutex_unlock(&pool.mutex);
    pool.task(worker, pool.argument);
    pthread_mutex_lock(&pool.mutex);
    if (--pool.busy_count == 0)
      pthread_cond_signal(&pool.task_finished);
  }
  return unused;
}

void thread_pool_start(void) {
  unsigned count = get_worker_count();
  while (count > 1 && spawn_thread(run_worker, nullptr))
    count--;
}

void thread_pool_run(unsigned worker_count,
                     void (*task)(unsigned worker, void *argument),
                     void *argument) {
  if (worker_count <= 1) {
    task(0, argument);
    return;
  }
  pthread_mutex_lock(&pool.mutex);
  pool.task = task;
  pool.argument = argument;
  pool.next_worker = worker_count - 1;
  pthread_mutex_unlock(&pool.mutex);
  pthread_cond_broadcast(&pool.task_posted);

  task(0, argument);

  pthread_mutex_lock(&pool.mutex);
  pool.next_worker = 0;
  while (pool.busy_count)
    pthread_cond_wait(&pool.task_finished, &pool.mutex);
  pthread_mutex_unlock(&pool.mutex);
}
