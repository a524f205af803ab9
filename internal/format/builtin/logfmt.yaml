name: logfmt
description: Lines of key=value pairs, with types inferred
extends: keyed
parse: {syntax: logfmt}
detect: {priority: -1}
