"""The neural word representations of Turian et al. (2010), with sense layers."""
