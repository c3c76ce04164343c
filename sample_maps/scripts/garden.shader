textures/sample/tree_card
{
	surfaceparm trans
	surfaceparm nonsolid
	surfaceparm alphashadow
	cull none
	{
		map textures/sample/tree_card.png
		alphaFunc GE128
		rgbGen vertex
	}
}

textures/sample/bush_card
{
	surfaceparm trans
	surfaceparm nonsolid
	surfaceparm alphashadow
	cull none
	{
		map textures/sample/bush_card.png
		alphaFunc GE128
		rgbGen vertex
	}
}
