"""Classical PDDL: `syntax`, then `reader`, give a `Definition` to ground or to replay plans on."""
