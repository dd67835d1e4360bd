"""What is done with a trained pipeline: tagging files, judging, labelling and shipping."""
