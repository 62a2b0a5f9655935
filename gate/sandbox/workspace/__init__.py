"""What a trial gets of the user's folder, which no trial may change."""
