name: csv
description: Any CSV or TSV with a header, with types inferred
extends: keyed
parse: {syntax: delimited, delimiter: ",", header: required, nulls: ['\N']}
detect: {priority: -2}
