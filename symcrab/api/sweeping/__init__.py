"""`symcrab.sweep`: a design says which runs to make, a job makes them in chunks, and the chunks become one Dataset."""
