"""What a host program calls: the API, the cascade of tiers, isolation and linking."""
