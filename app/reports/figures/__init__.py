"""The report's pictures, as SVG that a browser and Typst draw alike."""
