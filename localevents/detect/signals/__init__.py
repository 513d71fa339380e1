"""What is unusual here: activity, mood and words, each against the place's own history and the whole feed."""
