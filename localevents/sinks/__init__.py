"""Where events go: alerts and exports."""
