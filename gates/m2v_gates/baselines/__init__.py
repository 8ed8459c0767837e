"""What the gates compare against: ledgers, their folder, and changes to them."""
