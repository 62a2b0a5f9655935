"""From a trace to a verdict, by three questions, each with a folder.

`effects`: what happened? `claims`: what did the agent say about each effect? `facts`: do its ids
and figures have a source? `answer` finds the agent's words, and `reader` makes statements of them.
"""
