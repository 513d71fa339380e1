"""Place lists as users bring them: GeoNames dumps, OpenStreetMap extracts, GeoJSON and CSV."""
