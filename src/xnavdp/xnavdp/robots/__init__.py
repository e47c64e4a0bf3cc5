"""Robot descriptions and the driver that limits what is sent to them."""
