"""What the lit tests and the random-program generator share."""
