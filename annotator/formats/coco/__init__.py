"""COCO instances files: photos with their licences, and boxes."""
