// Package format reads the YAML files that describe logs. docs/formats.md is their reference.
package format
