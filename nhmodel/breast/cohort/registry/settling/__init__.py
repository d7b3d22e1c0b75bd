"""Settling one column's unit and codes from its header and cells, or asking where they leave a doubt."""
