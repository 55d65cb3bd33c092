"""The official Visual7W files: telling questions, pointing questions and their groundings."""
