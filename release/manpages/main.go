// Command manpages writes a man page for each of logkiln's commands into the folder that its
// argument names. Cobra's own generator would show "--by=[]" where the help has "--by fields".
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logkiln/internal/about"
	"logkiln/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manpages FOLDER")
	}
	root := cli.NewRoot(cli.Streams{})
	root.InitDefaultCompletionCmd()
	for _, command := range append(root.Commands(), root) {
		if command.Hidden {
			continue
		}
		if err := os.WriteFile(filepath.Join(os.Args[1], name(command)+".1"), page(command), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func name(command *cobra.Command) string { return strings.ReplaceAll(command.CommandPath(), " ", "-") }

// escape keeps roff from reading text as commands, or setting its dashes and quotes as typography.
func escape(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n", "\n\\&").Replace(text)
}

func page(command *cobra.Command) (roff []byte) {
	add := func(format string, args ...any) { roff = fmt.Appendf(roff, format+"\n", args...) }
	add(".\\\" -*- coding: UTF-8 -*-\n.TH %s 1 %q %q\n.nh\n.ad l", strings.ToUpper(name(command)), about.Version, "logkiln")
	add(".SH NAME\n%s \\- %s", name(command), escape(command.Short))
	synopsis := command.UseLine()
	if command.HasSubCommands() {
		synopsis = command.CommandPath() + " COMMAND [flags]"
	}
	add(".SH SYNOPSIS\n%s", escape(synopsis))
	if command.Long != "" {
		add(".SH DESCRIPTION")
		for paragraph := range strings.SplitSeq(strings.TrimSpace(command.Long), "\n\n") {
			add(".PP\n%s", escape(paragraph))
		}
	}
	if command.Example != "" {
		add(".SH EXAMPLES\n.nf\n%s\n.fi", escape(command.Example))
	}
	if command.HasAvailableLocalFlags() {
		add(".SH OPTIONS")
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		spelling := "--" + flag.Name
		if flag.Shorthand != "" {
			spelling = "-" + flag.Shorthand + ", " + spelling
		}
		if !slices.Contains([]string{"", "[]", "0", "0s", "false"}, flag.DefValue) {
			usage += " (default: " + flag.DefValue + ")"
		}
		if !flag.Hidden {
			add(".TP\n\\fB%s\\fP \\fI%s\\fP\n%s", escape(spelling), escape(value), escape(usage))
		}
	})
	if command.HasParent() {
		add(".SH SEE ALSO\n.BR logkiln (1)")
		return roff
	}
	add(".SH COMMANDS")
	for _, sub := range command.Commands() {
		if !sub.Hidden {
			add(".TP\n.BR %s (1)\n%s", name(sub), escape(sub.Short))
		}
	}
	add(".SH EXIT STATUS\n0 done, 1 failed, 2 wrong usage, 130 interrupted.")
	return roff
}
