"""`agend demo --web`: a busy fleet to click through. Its YAML files hold all that is invented."""
