"""What a tool call is: the programs in a shell line, and what each is for."""
