"""The interior point, its linear systems, and the forms that programs take for it."""
