"""The SACA+KI network, its inputs and its folder format."""
