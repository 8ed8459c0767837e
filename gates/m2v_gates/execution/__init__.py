"""The execution gate's judge: does a module compute what its AIR computes?"""
