"""The web interface: pages rendered on the server, which work without their one small script."""
