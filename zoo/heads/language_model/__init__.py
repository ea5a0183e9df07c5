"""Language modelling: predicting each token from those before it, with state carried along."""
