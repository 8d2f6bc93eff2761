import sys

from tensorlaws._script.program import script

try:
    sys.stdout.buffer.write(script(*sys.argv[1:]).encode())
except (ValueError, TypeError, ImportError) as error:
    print(f"tensorlaws: {error}", file=sys.stderr)
    sys.exit(2)
