"""Ways to bring a lab cluster into a broken or unusual state. Each returns once that state has set in."""
