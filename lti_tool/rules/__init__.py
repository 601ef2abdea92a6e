"""What Keymark decides. Rules take a database session and leave the commit to their caller."""
