"""What the user asks for: the arguments as one model, the start URLs and the credentials."""
