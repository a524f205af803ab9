package cli

import "github.com/spf13/cobra"

func newInspect(Streams) *cobra.Command { return &cobra.Command{Use: "inspect INPUT"} }
