"""What an agent waits for the person to decide: approvals and questions."""
