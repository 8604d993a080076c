"""What runs a Graph. A backend knows no layer, blob or solver."""
