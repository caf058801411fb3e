---A released path. It gives the very table that the plugin uses, so a custom provider can wrap it.
return require("claudecode.core.terminals.providers.native")
