"""`-a check=`: testing assets and other sites' links without making pages of them."""
