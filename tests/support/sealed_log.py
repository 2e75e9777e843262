"""Changes a registry behind its back, as someone who can write to its database could."""

from sqlalchemy import text


def run_sql(registry, *statements, **parameters):
    with registry.database.transaction() as connection:
        for statement in statements:
            result = connection.execute(text(statement), parameters)
        return result.all() if result.returns_rows else None


def faults(registry, *arguments, **options):
    return {(problem.fault, problem.subject) for problem in registry.verify_audit(*arguments, **options).problems}


def their_path(tree, position, size):
    """pymerkle's inclusion proof, less the leaf itself, which it puts beside its sibling."""
    path = list(tree.prove_inclusion(position + 1, size).path)
    path.remove(tree.get_leaf(position + 1))
    return path
