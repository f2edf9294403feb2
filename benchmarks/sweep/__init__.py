"""Time every feature, through the window and the command line, on synthetic tables of several sizes.

    python -m benchmarks.sweep [--sizes ROWSxCOLUMNS…] [--features NAME…] [--through window|commands] [--cpu]

Each figure goes to the results file as it comes, and to standard error with the place in the code of any long wait.
At the end it prints the whole file as Markdown. Memory is read from /proc, so it runs on Linux.
"""
