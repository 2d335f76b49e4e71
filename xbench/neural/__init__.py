"""The one torch training loop, and the layers and decoders of the neural methods."""
