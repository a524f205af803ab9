package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"logkiln/internal/about"
)

// addAbout adds --version and the commands that describe the program itself.
func addAbout(root *cobra.Command) {
	root.Version = about.Build()
	root.SetVersionTemplate("logkiln {{.Version}}\n")
	printing := func(name, short string, text func() string) *cobra.Command {
		return &cobra.Command{
			Use: name, Short: short, Example: "  logkiln " + name, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
			RunE: func(command *cobra.Command, _ []string) error {
				_, err := fmt.Fprint(command.OutOrStdout(), text())
				return err
			},
		}
	}
	root.AddCommand(
		printing("version", "Print the version, and whether this build has sql", func() string { return "logkiln " + root.Version + "\n" }),
		printing("licenses", "Print the credits and licences of the data and code in this program", about.Notices),
	)
}
