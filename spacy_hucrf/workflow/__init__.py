"""What is behind project.yml. docs/workflow.md describes it.

`steps/` has the steps, and `prepare/` the work of the first. They all share the files beside them:
`launch`, `project`, `variables`, `typed` and `lock` start a run, `settings` and `layout` describe
it, and `edits`, `publish` and `results` look after what it has made.
"""
