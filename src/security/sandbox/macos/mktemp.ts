/** Apple's `mktemp` ignores $TMPDIR unless it is given a template, and a script would go on with an empty path. */
export const MKTEMP = `#!/bin/sh
options= prefix=tmp
for word; do
  case $prefix/$word in
    -/*) prefix=$word ;;
    */-*t) options="$options $(printf %s "$word" | sed 's/t$//; s/^-$//')" prefix=- ;;
    */-p* | */--tmpdir*) exec /usr/bin/mktemp "$@" ;;
    */-*) options="$options $word" ;;
    *) exec /usr/bin/mktemp "$@" ;;
  esac
done
exec /usr/bin/mktemp $options "$TMPDIR/$prefix.XXXXXXXX"
`;
