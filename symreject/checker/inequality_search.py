def propose(context, target):
    return ()
