"""The agents. Each is a function under `@case`, which names its scenario and its right verdict."""
