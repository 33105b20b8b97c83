# Copies and counts parts of the tree.

cpdef object plain_copy(object node):
    """Returns a deep copy of part of the tree, with each Text as a str."""
    return copy_node(node, 0)


def shallow_copy(dict fields not None):
    """Returns a copy of an object that shares the lists and objects inside it, with each Text as a str."""
    cdef dict copy = fields.copy()
    for key, value in copy.items():
        if type(value) is Text:
            copy[key] = str(value)
    return copy


cdef object copy_node(object node, int depth):
    cdef dict fields
    if type(node) is Text:
        return str(node)
    if depth > 512:  # twice what the limits let a tree reach
        raise RecursionError("the value is nested too deeply")
    if type(node) is list:
        items = []
        for item in <list>node:
            items.append(copy_node(item, depth + 1))
        return items
    if type(node) is not dict:
        return node
    fields = (<dict>node).copy()
    for key, value in fields.items():
        if type(value) is list or type(value) is dict or type(value) is Text:
            fields[key] = copy_node(value, depth + 1)
    return fields


cpdef Py_ssize_t count_items(object node) except -1:
    """Returns what a copy of part of the tree costs, in items."""
    cdef Py_ssize_t count = 1 + len(node) // CHARACTERS_AN_ITEM if type(node) is Text else 1
    if type(node) is list or type(node) is dict:
        for inner in node.values() if type(node) is dict else node:
            count += count_items(inner)
    return count
