"""One agent process: finding it, starting it, speaking to it and ending it."""
