"""What changed between two translations: lines without id noise, their classes and their groups."""
