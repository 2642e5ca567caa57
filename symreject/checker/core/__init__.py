"""The trusted code. A fault anywhere else in the checker can lose a proof, but cannot make a false one."""
