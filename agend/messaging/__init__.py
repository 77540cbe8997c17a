"""What people and the fleet say to each other, in no channel's terms."""
