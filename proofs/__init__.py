"""The results of the two sources, one short file each, written with the public interface alone."""
