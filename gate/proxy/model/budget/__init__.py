"""What calls to a real model may take, in money and in time."""
