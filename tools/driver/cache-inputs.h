// The drivers add this to ccache's run of the preprocessor. ccache hashes every
// file that a line marker names, and the markers themselves.
#line 1 POLYLIFT_PLUGIN
#ifdef POLYLIFT_DEVICE_SOURCE
#line 1 POLYLIFT_DEVICE_SOURCE
#endif
#ifdef POLYLIFT_LIBDEVICE
#line 1 POLYLIFT_LIBDEVICE
#endif
#line 1 POLYLIFT_INPUTS_HASH
